"""Pictures, animations and numbers out of the window, or out of a stage that is never shown."""
