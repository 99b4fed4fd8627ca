"""One game: the loop that plays it, the settings that adapt it, and the history that it leaves."""
