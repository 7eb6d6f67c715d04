"""The API with no worker and no webhook sender, so that nothing visits a URL that a fuzzer gave."""

import sys

import uvicorn

from stepnote.api.app import create_app
from stepnote.jobs.deployment import Deployment
from stepnote.logs import show_service_logs
from stepnote.settings import load_serving

if __name__ == "__main__":
    show_service_logs()
    app = create_app(Deployment(load_serving()))
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), lifespan="off", access_log=False)
