import waitress
from keystone.server.wsgi import initialize_public_application

waitress.serve(initialize_public_application(), host="127.0.0.1", port={{.KeystonePort}}, threads=4)
