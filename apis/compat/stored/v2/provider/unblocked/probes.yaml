# Each probe names a stored text, and what follows if it is understood, or ignored.

# A rule that no spec has is put back as it was before the block.
- reads: '"carved"'
  of: SecurityGroup/carved
  understood:
    - 'piece is gone'
    - 'security-group-rules has a new carved'
  ignored:
    - 'piece is gone'

# The address group of what a block left is deleted.
- reads: '"remainders"'
  of: SecurityGroup/remainders
  understood:
    - 'remainder is gone'
