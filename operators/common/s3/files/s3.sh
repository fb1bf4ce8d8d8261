# shellcheck shell=bash
# The S3 client of a container that has the s3-env and s3-mounts partials. Paths begin with $S3_ROOT.

# Runs rclone. The credentials are read at each call, so a changed Secret needs no restart.
s3() {
  local key authorities=(--ca-cert /opt/s3/ca-certificates.crt)
  for key in AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; do
    if [[ ! -s /etc/s3/$key ]]; then
      echo "the Secret $S3_SECRET does not exist, or has no key $key" >&2
      return 1
    fi
  done
  [[ ! -s /etc/s3/ca.crt ]] || authorities+=(--ca-cert /etc/s3/ca.crt)
  RCLONE_S3_ACCESS_KEY_ID=$(</etc/s3/AWS_ACCESS_KEY_ID) RCLONE_S3_SECRET_ACCESS_KEY=$(</etc/s3/AWS_SECRET_ACCESS_KEY) \
    /opt/s3/rclone --config '' --quiet --log-format '' --s3-no-check-bucket "${authorities[@]}" \
    --contimeout 5s --timeout 1m --retries 1 --low-level-retries "${S3_ATTEMPTS:-3}" "$@"
}

# Prints the names in a folder, sorted, with a slash after each folder. It fails if the store cannot be read.
s3_list() {
  local names
  names=$(s3 lsf --use-server-modtime "$@") || return
  [[ -z $names ]] || LC_ALL=C sort <<<"$names"
}
