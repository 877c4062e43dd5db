"""The Recall tab: everything that esfis knows."""
