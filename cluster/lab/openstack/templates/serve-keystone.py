import waitress
from keystone.server.wsgi import initialize_public_application

# Keystone's middleware keeps the caller's token on an object that all requests
# share, so with more threads one request may run with another's roles.
waitress.serve(initialize_public_application(), host="127.0.0.1", port={{.KeystonePort}}, threads=1)
