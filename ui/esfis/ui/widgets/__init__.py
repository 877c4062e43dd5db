"""The widgets that the tabs share."""
