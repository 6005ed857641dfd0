"""What a build hands back: wheels, setup scripts and their manifest."""
