"""What the pages with a sampler's run share: its sizes, assessment, verdict, diagnostic charts and player."""
