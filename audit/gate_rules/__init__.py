"""Where a workspace's rule files meet Flow: publishing them, their sign-off, and trials on past calls."""
