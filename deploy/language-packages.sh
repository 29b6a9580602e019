#!/bin/sh
# Prints the Debian packages that a worker needs for the languages given, such as: c java
set -eu
for language in $(echo "$*" | tr ',' ' '); do
  case $language in
    c) echo gcc libc6-dev make ;;
    cpp) echo g++ make ;;
    go) echo golang-go ;;
    java) echo default-jdk-headless ;;
    javascript) echo nodejs ;;
    rust) echo rustc gcc libc6-dev ;;
    python) ;;
    *)
      echo "Unknown language '$language'. Choose from: c, cpp, go, java, javascript, rust." >&2
      exit 1
      ;;
  esac
done
