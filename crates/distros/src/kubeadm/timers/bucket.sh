# shellcheck shell=sh disable=SC2154
# s3 FILE_OF_THE_BODY CURL_ARGUMENT...; the login goes in by a pipe, which no other user can read.
s3() {
  if ! printf '7.86\n%s\n' "$(curl --version | awk '{ print $2; exit }')" | sort -CV; then
    echo 'curl signs an upload to S3 only from 7.86; install a newer one, or back up to a folder' >&2
    return 1
  fi
  sum=$(sha256sum <"$1" | cut -c -64)
  shift
  : >answer
  printf '%s\n' "$login" | curl --config - --silent --show-error --fail-with-body --retry 3 --connect-timeout 20 \
    --speed-time 60 --aws-sigv4 "aws:amz:$region:s3" --header "x-amz-content-sha256: $sum" --output answer "$@" && return
  sed -n 's#.*<Message>\([^<]*\)<.*#the bucket refuses: \1\n#p' answer >&2
  return 1
}
store() { s3 "$1" --upload-file "$1" "$bucket/$prefix$1"; }
list_stored() {
  s3 /dev/null "$bucket/?list-type=2&prefix=$(printf '%s' "$prefix$stem" | sed 's#/#%2F#g')"
  tr '<' '\n' <answer | sed -n "s#^Key>$prefix##p"
}
remove_stored() { s3 /dev/null --request DELETE "$bucket/$prefix$1"; }
