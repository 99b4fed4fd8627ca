"""Many games: their schedule, the workers that play them, their store and the leaderboard."""
