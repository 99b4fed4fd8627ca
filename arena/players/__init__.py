"""What a player is, how one is named, and where plugins are found."""
