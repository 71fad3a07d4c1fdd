#!/bin/sh
# Usage: exported_symbols.sh LIBRARY LIST
#
# The list must name exactly the C symbols that the library exports. Programs depend on each one, so
# a line may be added to it, but never changed or removed.
set -eu
exported=$(nm --dynamic --defined-only --format=just-symbols "$1" | LC_ALL=C sort)
echo "$exported" | grep -vE '^_Z(N|NK|T[ISV]N)6vivace' | diff "$2" -
