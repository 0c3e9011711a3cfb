"""What each bone is: limbs, ends, sides, and the creature that they make."""
