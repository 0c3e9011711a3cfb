"""What chains are made of, bones or parented objects: their rests, links and limits."""
