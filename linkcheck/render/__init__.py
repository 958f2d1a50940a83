"""Pages as their scripts leave them, in Chromium."""
