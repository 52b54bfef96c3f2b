"""The Scenarios tab: assumptions and events, with the forecast that they give."""
