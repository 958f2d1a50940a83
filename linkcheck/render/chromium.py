"""Finding the browser, without importing anything of it."""

import shutil
from importlib.util import find_spec

from scrapy.settings import BaseSettings

from linkcheck.errors import MissingExtra, OptionError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")


def find_chromium(settings: BaseSettings) -> str:
    if not find_spec("scrapy_playwright"):
        raise MissingExtra("render", "--render")
    named = settings.get("LINKCHECK_CHROMIUM")
    if path := next(filter(None, map(shutil.which, [named] if named else _NAMES)), None):
        return path
    if named:
        raise OptionError(f"LINKCHECK_CHROMIUM names {named}, which is not a program")
    raise OptionError("--render needs Chromium: install it, or name it with -s LINKCHECK_CHROMIUM=PATH")


# Chromium draws its address bar's pop-ups as web pages, anew for each context, which costs more than most pages do.
# It heeds only the last such flag, so this one also repeats the features that Playwright turns off.
FEWER_FEATURES = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,SuppressFullscreenFromUnfocusedView,"
    "TcpPortRandomizationWin,ThirdPartyStoragePartitioning,msEdgeUpdateLaunchServicesPreferredVersion,"
    "msForceBrowserSignIn"
)
