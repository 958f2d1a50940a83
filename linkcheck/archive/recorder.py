class WarcRecorder:
    """The downloader middleware that sees every hop."""
