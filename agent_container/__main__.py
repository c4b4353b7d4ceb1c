import os
import sys

from support_crew.start_up import economise

economise()

from agent_container.app import build_app
from support_crew.aws.environment import AgentEnvironment
from support_crew.errors import SettingsError

environment = AgentEnvironment.read(os.environ)
try:
    app = build_app(environment)
except SettingsError as error:
    sys.exit(f"error: {error}")
app.run(host=environment.host, port=environment.port, log_config=None)
