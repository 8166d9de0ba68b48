"""Where a workspace's rule files meet Flow: publishing them, and trying a draft on past calls."""
