"""From settings to a plan: frozen data, made without downloading or changing anything."""
