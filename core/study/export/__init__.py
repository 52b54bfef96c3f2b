"""Tables, draws and reports for other programs and for readers. Charts are painted in `gui.export`."""
