"""What a person looking over the whole store needs: the window's lists, history and undo."""
