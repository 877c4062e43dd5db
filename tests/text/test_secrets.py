import random

import pytest

from esfis.core.text.redaction import redact
from esfis.core.text.secrets import Secret, find, values

BODY = "Zq8xW3vB7nM1kL5jH9gF" + "2dS6aP0oI4uY7tR3eC8w"
HEX = "d0638e6c9b1f30388df3" + "fd3187951b547c422883"
UUID = "0b9f3c52-6f7e-4c1d-" + "9a55-2f1d6f3e8a10"
KEY = "PRIVATE KEY-----"
CHOSEN = "Walnut" + "47"
PHRASE = " ".join(["walnut", "harbour", "violin", "cactus"])


@pytest.mark.parametrize(
    "text",
    [
        *(f"key={prefix}{BODY}" for prefix in ("sk-ant-api03-", "sk-proj-", "ghp_", "glpat-")),
        *(f"({prefix}{BODY})" for prefix in ("hf_", "npm_", "xoxb-12-", "sk_live_", "AIza")),
        f"-----BEGIN OPENSSH {KEY}\n{BODY}\nabc=\n-----END OPENSSH {KEY}",
        f"-----BEGIN {KEY}\n{BODY}\n{BODY}",
        f"postgres://ana:{BODY}@db.example.com/shop",
        f"redis://:p@ss{BODY}@localhost:6379",
        f"postgres://ana:a/{BODY}@db/shop",
        f"one\\nghp_{BODY}",
        f"-----BEGIN RSA {KEY}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F\n\n{BODY}",
        f"-----BEGIN {KEY}\n2 | {BODY}\n3 | -----END {KEY}",
        f"-----BEGIN {KEY}\\n{BODY}\\n-----END {KEY}",
    ],
    ids=range(18),
)
def test_credentials_are_replaced_once(text):
    screened, found = redact(f"Use {text} for staging")
    assert BODY not in screened
    assert screened.endswith(" for staging")
    assert f"[redacted {found[0]}]" in screened
    assert redact(screened) == (screened, [])


def assert_replaced(template, value, kind):
    expected = template.replace("§", f"[redacted {kind}]")
    assert redact(template.replace("§", value)) == (expected, [kind])
    assert redact(expected) == (expected, [])


@pytest.mark.parametrize(
    ("prefix", "body", "kind"),
    [
        ("xai-", BODY * 2, "xAI key"),
        ("hvs.", BODY * 2, "Vault token"),
        ("dckr_pat_", BODY[:27], "Docker token"),
        ("ATATT", f"{BODY}-{BODY}=0A1B2C3D", "Atlassian token"),
        ("lin_api_", BODY, "Linear key"),
        ("ntn_", f"123456{BODY}", "Notion token"),
        ("sbp_", HEX, "Supabase key"),
        ("pplx-", BODY + BODY[:8], "Perplexity key"),
        ("tskey-", f"auth-{BODY}", "Tailscale key"),
        ("ghp_", BODY, "GitHub token"),
        ("eyJ", f"{BODY}.eyJ{BODY}.{BODY}", "JSON web token"),
    ],
)
@pytest.mark.parametrize("template", ["Use §.", "API_KEY=§", "Bearer §", "https://§@host/x"])
def test_a_prefix_names_the_vendor(template, prefix, body, kind):
    assert_replaced(template, prefix + body, kind)


@pytest.mark.parametrize("value", ["tulipan", BODY, "p@ss" + "w0rd!", "$" + BODY[:12]])
@pytest.mark.parametrize(
    "template",
    [
        "smtp://ana@example.com:§@host",
        "postgres://app:§@${DB_HOST}/x",
        "postgres://${DB_USER}:§@<host>/x",
        "postgresql://app:§@/db",
        "redis://:§@[::1]:6379",
        '{"url":"amqp://app:§@host","owner":"ana@example.com"}',
        "jdbc:postgresql://db/shop?password=§&ssl=true",
        "Server=db;Uid=ana;Pwd=§;Encrypt=yes",
        "host=db user=ana password=§ dbname=shop",
        "app:§@tcp(db:3306)/shop",
        "curl -s -u ana:§ https://example.com",
        "mysql -u root -p§ shop",
        "sshpass -p § ssh ana@host",
        "docker login -u ana -p § example.com",
        "redis-cli -h cache -a § ping",
        "mysqldump shop --host db \\\n  -u root -p§",
        "sqlcmd -S db -U sa -P '§'",
        "smbclient //nas/docs -U ana%§",
        "openssl rsa -passin pass:§",
        "echo 'ana:§' | chpasswd",
        "CREATE USER ana IDENTIFIED BY '§';",
        "machine example.com login ana password §",
    ],
)
def test_any_password_is_taken_from_a_url_or_a_command(template, value):
    assert_replaced(template, value, "password")


@pytest.mark.parametrize("value", [BODY, HEX, UUID, f"/{BODY[:9]}+{BODY[9:]}==", BODY[:12]])
@pytest.mark.parametrize(
    "template",
    [
        "AWS_SECRET_ACCESS_KEY=§",
        "export DEPLOY_API_KEY='§' && make",
        "SECRET_KEY_BASE=§\nDEBUG=1",
        "client_secret: §",
        "secret: >-\n  §",
        '{"accessToken":"§","expires":60}',
        '{\\"apiKey\\": \\"§\\"}',
        'api_key: str = "§"',
        'os.environ.get("STRIPE_KEY", "§")',
        "<token>§</token>",
        "- name: SHOP_API_KEY\n  value: §",
        "https://example.com/a?sv=2024&sig=§",
        "**Token:** `§`",
        "deploy --api-key § --force",
        "https://example.com/a?page=2&access_token=§&x=1",
        'curl -H "X-Api-Key: §"',
        "Authorization: Bearer §",
        "Authorization: Bot §",
        "The API key for the staging server is §.",
        "La clave de la API es §, no la compartas",
        "La clau d'accés és «§»",
        "The token with write access is §",
        "Client secret value: §",
        "Der API-Schlüssel: §",
        'gh secret set DEPLOY --body "§" --repo ana/shop',
        "echo § | wrangler secret put DEPLOY",
    ],
)
def test_a_random_value_with_a_secret_name_is_taken(template, value):
    assert_replaced(template, value, "secret")


@pytest.mark.parametrize("value", [BODY[:8], "Summer" + "2024!", "k9#x" + "&2(Lq;z"])
@pytest.mark.parametrize(
    "template",
    [
        "PGPASSWORD=§ psql",
        'db_pass = "§"',
        "login --password §",
        "I changed the password to §.",
        "La contraseña del wifi es §",
        "La contrasenya és §",
    ],
)
def test_a_named_password_may_be_short(template, value):
    assert_replaced(template, value, "password")


@pytest.mark.parametrize("value", [CHOSEN, f"red-{CHOSEN}", f"Old.{CHOSEN}!", BODY[:14]])
@pytest.mark.parametrize(
    "template",
    [
        "- **Password:** `§`",
        "The password that the landlord gave us is §.",
        "Password for the scanner (second floor, left): §",
        "I replaced the printer's password. It is now §",
        "§ is the password for the scanner.",
        "Sign in to the scanner with ana / §",
        "Type § to unlock the tablet",
        "La contraseña del escáner, por cierto, es §",
        "Se entra con ana y §.",
        "La paraula de pas del taller és §",
        "Hem posat § com a contrasenya.",
        "user ana, pass §",
        "| Site | Password | Notes |\n|---|---|---|\n| shop | § | old |\n| blog | unknown | |",
        "site,password\r\nshop,§\r\n",
        '<login user="ana" password="§"/>',
        'mailbox.login("ana", "§")',
        'source.setPassword("§");',
        "password: env.DB_PASSWORD || '§',",
        "密码是§，不要外传",
        "Das Passwort für den Scanner lautet §",
        "Le mot de passe du portail est §.",
        "Пароль от почты: §",
        "パスワードは§です",
        "La contra del Steam es §",
        "Ana: what's the scanner's password?\nPau: §",
        "¿Cuál es la contraseña del escáner? Es §",
        "If it asks for a password, type §",
        "The scanner's password, in case I forget: §",
        "The password for the landlord's portal is §",
        "| Sitio | Usuario | Clave |\n|-|-|-|\n| tienda | ana | § |",
        "admin password,site\n§,shop",
        '{"name": "DB_PASSWORD", "value": "§"}',
        'dotnet user-secrets set "Smtp:Password" "§"',
    ],
)
def test_a_password_is_taken_however_it_is_given(template, value):
    assert_replaced(template, value, "password")


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("The disk's passphrase is §.", PHRASE),
        ("La frase de paso es «§»", PHRASE),
        ('psk="§"', PHRASE),
        ("Password: §", PHRASE.replace(" ", "-")),
        ('My password is "§"', "the walnut is on fire"),
        ("DB_PASSWORD=§", "walnut"),
        ("user: ana\npassword: §", "walnut"),
        ("The PIN of the blue card is §.", "4" * 4),
        ("El codi de la porta és §", "5" * 6),
        ("Recovery codes: §.", f"{HEX[:5]}-{HEX[5:10]}, {HEX[10:15]}-{HEX[15:20]}"),
    ],
)
def test_plain_words_and_numbers_are_taken_where_the_context_is_sure(template, value):
    assert_replaced(template, value, "password")


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("hooks.example.com/services", f"T01/B02/{BODY}"),
        ("chat.example.com/api/webhooks", f"1234/{BODY}"),
        ("example.com/build_hooks", HEX),
        ("example.com:5678/webhook", UUID),
    ],
)
def test_a_webhook_on_any_host_is_taken(address, path):
    screened, kinds = redact(f"Post to https://{address}/{path} daily")
    assert screened.startswith(f"Post to https://{address.removesuffix('/services')}/")
    assert screened.endswith("/[redacted secret] daily")
    assert kinds == ["secret"]


@pytest.mark.parametrize("key", [f"zq9-{BODY}", f"acme_live_{BODY}", f"sk-zq-{HEX}", f"key-{HEX}"])
def test_an_unknown_vendors_key_is_taken(key):
    assert_replaced("The importer runs on §.", key, "secret")


@pytest.mark.parametrize(
    "text",
    [
        # The name is a part of another word, or is not what the sentence is about.
        f"Review PASSED: {CHOSEN}, compass: {CHOSEN}, monkey={BODY}",
        "PWA：这个应用可以离线使用并且自动更新",
        f"Our password manager is {CHOSEN}",
        f"Give the password to {CHOSEN}",
        f"The password for the NAS is in the safe, and its name is {CHOSEN}",
        f"The password of the shop leaked in {HEX}",
        f"Palabra clave: {CHOSEN}",
        f"The person who knows the password is {CHOSEN}",
        f"La red sin contraseña es {CHOSEN}",
        f"Votaron en contra de {CHOSEN}",
        f"I need the password\nModel: {CHOSEN}",
        f"| Producto | Clave |\n|-|-|\n| tornillo | {CHOSEN} |",
        f"sudo passwd {CHOSEN}",
        # A weak name needs a value that looks generated.
        "Tickets use the key OPS-YYYY-###",
        "The citation key is puig2019b3c",
        f"Third pass: {CHOSEN}",
        f"Session key: user:{HEX}",
        f"TOKEN_PREFIX={CHOSEN}",
        "Undo key: Ctrl+Alt+F11",
        "Auth: SAML/ES384+mTLS",
        # The value says something about the password.
        "Password: 17-Feb-2026",
        "The password is never written down anywhere",
        "The password is case-sensitive",
        "La contraseña es demasiado larga todavía",
        "user: string\npassword: string",
        '{"password": "Mot de passe"}',
        "password = form.password2",
        "Le mot de passe est rangé dans notre coffre",
        "CREATE TABLE users (password VARCHAR(255) NOT NULL)",
        "password = Column(String(128))",
        "password: Uint8Array",
        # The option belongs to another command.
        "Before mysql starts run mkdir -pv data",
        "docker run --name mysql -p3307:3306",
        "Install curl then docker exec -u 33:33 web",
        # Public ids and long identifiers.
        f"pk_live_{BODY} resp_{BODY} sha256-{BODY} build-{HEX}",
        f"BUILD_MARK_{HEX}",
        f"key: Linux-pip-{HEX}",
        f"Cache restored from key: {HEX}",
        f"https://example.com/ana/hooks/commit/{HEX} https://example.com/v1/webhooks/{UUID}",
        "library = root / 'libqmlxcbglx'",
        f"Next cursor: zq_{BODY}",
        "test_ReadsUTF16FilesWithoutBOM2AndKeepsLineEndings",
    ],
)
def test_text_that_only_resembles_a_credential_is_left_alone(text):
    assert redact(text) == (text, [])


def test_find_gives_positions_in_the_original_text():
    parts = ["İ password: ", CHOSEN, ", [redacted secret], ", f"ghp_{BODY}", " API_KEY=", HEX]
    ends = [len("".join(parts[: count + 1])) for count in range(len(parts))]
    assert find("".join(parts)) == [
        Secret(ends[0], ends[1], "password"),
        Secret(ends[2], ends[3], "GitHub token"),
        Secret(ends[4], ends[5], "secret"),
    ]


def test_basic_authentication_is_taken():
    assert_replaced("Authorization: Basic §", "YW5hOnR1" + "bGlwYW4=", "password")


def test_both_halves_of_an_aws_key_are_taken():
    text = f"AWS_ACCESS_KEY_ID=AKIA{BODY[:16].upper()}\nAWS_SECRET_ACCESS_KEY={BODY}"
    assert redact(text) == (
        "AWS_ACCESS_KEY_ID=[redacted AWS key]\nAWS_SECRET_ACCESS_KEY=[redacted secret]",
        ["AWS key", "secret"],
    )


@pytest.mark.parametrize(
    "value",
    [
        *("$S3_PASSWORD", "${db_password}", "$dbPassword", "${DB_PW:-x}", "$env:DB_PW2", "$1"),
        *("$(pw2)", "%S3_PW%", "%(pw)s", "%s", "{pw}", "{{ pw }}", "${{secrets.S3_PW}}", "#{pw}"),
        *("<password>", "[YOUR-PASSWORD]", "password", "YOUR_PASSWORD", "********", "xxx", "..."),
    ],
)
@pytest.mark.parametrize("template", ["s3://ana:§@host", "/a?password=§&b=1", "API_KEY=§"])
def test_placeholders_are_left_alone(template, value):
    text = template.replace("§", value)
    assert redact(text) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        f"A key file starts with -----BEGIN {KEY} and ends with -----END {KEY}.",
        f"Since {HEX}, -----BEGIN {KEY} is read (see {HEX}) up to -----END {KEY}",
        "token = get_token()",
        "password = b64decode(raw2)",
        "api_key = settings.S3_API_KEY",
        "ssh_key: ~/.ssh/id_ed25519",
        "DB_PASSWORD=/run/secrets/db_pw2",
        "secret: k8s-tls-ca-v2",
        "API_KEY=\nAPI_URL=http://localhost:8000\nDB_PASSWORD=\nS3_REGION=eu-west-1",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-Zq8xW3",
        "The token is in 1Password, and the password is base64-encoded",
        "La contraseña es obligatoria i la clau és a l'escriptori",
        "Pass `--dry-run` first. Basic understanding is enough",
        "SERVER_AUTH = '1.3.6.1.5.5.7.3.1'",
        f"TOKEN_ID={UUID} keyId={UUID} password_hash={HEX}",
        f"The cache key is {HEX}, and PUBLIC_KEY={BODY}",
        f"The token bug was fixed in {HEX}",
        "GITHUB_TOKEN=ghp_" + "x" * 36,
        "git+ssh://git@example.com:ana/shop.git@main",
        "Fixed in d0638e6c9b1f30388df3fd3187951b547c422883",
        "Tenant 0b9f3c52-6f7e-4c1d-9a55-2f1d6f3e8a10",
        "https://example.com:8080/users/@ana and git@example.com:shop.git",
        "postgres://ana:${DB_PASSWORD}@db or mysql://ana:<password>@db",
        "docker://node:20@sha256:abcdef and http://localhost:3000,ana@example.com",
        "http://localhost:PORT/users/@ana",
        "The branch is task-ant-colony-optimisation-for-routes",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == (text, [])


def test_a_second_pass_changes_nothing():
    pieces = [
        *("token", "password", "ghp_", "xai-", "a://", "?pwd=", "curl -u ", "Bearer ", "ana"),
        *(*"=:@/\"' \n&.|,", " is ", " for ", BODY, BODY[:9], HEX, CHOSEN, f"-----BEGIN {KEY}"),
    ]
    chance = random.Random(0)
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=10))
        edges = [edge for start, end, _ in find(text) for edge in (start, end)]
        assert edges == sorted(edges)
        once, _ = redact(text)
        assert redact(once) == (once, [])


def test_a_marker_does_not_make_its_label_a_value():
    once, _ = redact("pw:aaaaaaaa" * 20)
    assert redact(once) == (once, [])


def test_ordinary_text_compiles_no_pattern():
    values.compiled.cache_clear()
    redact("Ana prefers short commit messages, and deploys on Tuesdays.")
    assert values.compiled.cache_info().currsize == 0


def test_no_field_carries_a_credential_into_a_file(store, home):
    token = f"ghp_{BODY}"
    first = store.remember(f"CI uses {token}", summary=f"About {token}")
    store.correct(f"CI now uses {token}", id=1, reason=f"leaked {token}")
    store.forget(2, reason=token)
    assert first.redacted == ("GitHub token",)
    assert not [path for path in (home / ".esfis").iterdir() if BODY.encode() in path.read_bytes()]
