"""Control rigs: finds what to key when constraints pose the legs."""
