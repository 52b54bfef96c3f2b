"""Files to series in three steps, none of which knows any agency: `cells`, then `dates`, then `tables`."""
