"""A boto3 session for a local run. It is apart from the stand-ins, which are slow to import."""

from typing import Any

import boto3
import botocore.session
from botocore.config import Config

from local_cloud.loopback import SECRET_KEY


class LocalSession(boto3.Session):  # type: ignore[misc]
    """Reaches the local run alone, whatever the user's AWS profile and proxies say."""

    def __init__(self, url: str, region: str, caller: str = "operator") -> None:
        unset = (None, None, None, None)
        core = botocore.session.Session({"profile": unset})
        core.set_config_variable("config_file", "")
        core.set_config_variable("credentials_file", "")
        core.set_default_client_config(Config(proxies={}))
        super().__init__(caller, SECRET_KEY, region_name=region, botocore_session=core)
        self._url = url

    def client(self, *args: Any, **kwargs: Any) -> Any:
        return super().client(*args, **kwargs | {"endpoint_url": self._url})
