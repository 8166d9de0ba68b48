"""What the screens under Gate read and do, at /api/v1/gate."""
