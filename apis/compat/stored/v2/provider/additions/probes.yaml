# Each probe names a stored text, and what follows if it is understood, or ignored.

# A policy's object that wrote its own state need not be confirmed.
- reads: '"uid"'
  of: SecurityGroup/confirmed
  ignored:
    - 'SecurityGroup/confirmed is not Ready, Applying'

# The config before is what lets a policy leave a project.
- reads: '"config"'
  of: SecurityGroup/moved
  understood:
    - 'SecurityGroup/moved is not Ready, Moving'

# A rule whose twin has gone is created again.
- reads: '"twins"'
  of: SecurityGroup/twins
  understood:
    - 'survivor is gone'
    - 'security-group-rules has a new twins'

# A share that was only found is left behind.
- reads: '"found"'
  of: RBACPolicy/found
  edits:
    - {object: RBACPolicy/found, delete: true}
  ignored:
    - 'share is gone'
