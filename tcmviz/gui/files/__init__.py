"""Files coming into the window, and experiments being saved from it."""
