# shellcheck shell=sh
# An OpenID Connect issuer of two static files, and tokens that it has signed.
mkdir -p /srv/issuer/.well-known
cd /srv/issuer || exit
url=https://127.0.0.1:8444
encode() { base64 -w 0 | tr '+/' '-_' | tr -d =; }
openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=issuer -addext subjectAltName=IP:127.0.0.1 2>/dev/null
openssl genrsa -out signing.key 2048
modulus=$(openssl rsa -in signing.key -noout -modulus | cut -d= -f2 | basenc --decode --base16 | encode)
echo "{\"issuer\": \"$url\", \"jwks_uri\": \"$url/keys\"}" >.well-known/openid-configuration
echo "{\"keys\": [{\"kty\": \"RSA\", \"alg\": \"RS256\", \"e\": \"AQAB\", \"n\": \"$modulus\"}]}" >keys
for audience in cluster other; do
  claims="{\"iss\": \"$url\", \"aud\": \"$audience\", \"sub\": \"ada\", \"groups\": [\"system:masters\"], \"exp\": $(($(date +%s) + 7200))}"
  signed=$(printf '{"alg": "RS256"}' | encode).$(printf '%s' "$claims" | encode)
  echo "$signed.$(printf '%s' "$signed" | openssl dgst -sha256 -sign signing.key | encode)" >"$audience.token"
done
cat >serve.py <<END
import http.server, ssl
server = http.server.ThreadingHTTPServer(("127.0.0.1", 8444), http.server.SimpleHTTPRequestHandler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("tls.crt", "tls.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
END
systemd-run --quiet --working-directory /srv/issuer python3 serve.py
