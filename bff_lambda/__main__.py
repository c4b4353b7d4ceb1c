import os

from support_crew.start_up import economise

economise()

import boto3
import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware

from bff_lambda.api.app import build_app
from bff_lambda.api.services import Services
from support_crew.aws.environment import BffEnvironment

environment = BffEnvironment.read(os.environ)
app = build_app()
app.state.services = Services.start(environment, boto3.Session())
if environment.trusted_host:
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[environment.trusted_host])
uvicorn.run(app, host=environment.host, port=environment.port, log_config=None, server_header=False)
