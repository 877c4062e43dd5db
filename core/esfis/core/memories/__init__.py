"""Changes memories: saving, correcting, labelling, forgetting, deleting and reviewing."""
