"""Pictures, animations and numbers out of the window, or out of a panel area that is never shown."""
