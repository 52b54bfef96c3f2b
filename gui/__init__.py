"""The window: Qt views over the core."""
