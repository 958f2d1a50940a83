"""Makes a log file worth reading. It is all that scrapyd shows of a job: not its standard error or its exit code."""

from scrapy.settings import Settings, default_settings


class LogFileAddon:
    def update_settings(self, settings: Settings) -> None:
        """Times, progress and statistics, which the project's settings spare a terminal."""
        if settings["LOG_FILE"]:
            settings.setdict({"LOG_LEVEL": "INFO", "LOG_FORMAT": default_settings.LOG_FORMAT}, priority="project")
