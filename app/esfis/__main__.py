from esfis.app.main import main

raise SystemExit(main())
