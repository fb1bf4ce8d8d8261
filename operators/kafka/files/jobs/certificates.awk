# Reads `keytool -printcert`, in English and UTC. Prints for each certificate, in order:
#   valid FROM UNTIL    both as 2030-01-31T23:59:59
#   name NUMBER NAME    for each DNS name or address that certificate NUMBER is for
#   owner TEXT          its subject and the ID of its key, which both outlast a renewal

function time(month, day, clock, year) {
  return sprintf("%04d-%02d-%02dT%s", year, (index("JanFebMarAprMayJunJulAugSepOctNovDec", month) + 2) / 3, day, clock)
}

/^Owner:/ { owners[++count] = $0 }
/^Valid from: / { print "valid", time($4, $5, $6, $8), time($11, $12, $13, $15) }
/^#[0-9]+: ObjectId: / { extension = $3 }
extension == "2.5.29.17" && ($1 == "DNSName:" || $1 == "IPAddress:") { print "name", count, tolower($2) }
extension == "2.5.29.14" && $1 == "0000:" { owners[count] = owners[count] substr($0, 6, 50) }

END { for (i = 1; i <= count; i++) print "owner", owners[i] }
