set -eu
# Names and passwords travel as hexadecimal digits, so that neither the shell nor SQL can take them for code.
text() { printf "CONVERT(X'%s' USING utf8mb4)" "$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n')"; }
# The server's image drops a final newline from its password too.
MYSQL_PWD=$(printf %s "$ADMIN_PASSWORD")
export MYSQL_PWD
# From 11.4 on, MariaDB's client would refuse a server without TLS.
if command -v mariadb >/dev/null; then client=mariadb tls=--skip-ssl-verify-server-cert; else client=mysql tls=; fi
# It selects no database, so no name can mean a function that an account has stored.
sql() {
  printf '%s\n' "$1" | "$client" --no-defaults ${tls:+"$tls"} --protocol=tcp --host="$SHARED_HOST" --port="$SHARED_PORT" \
    --user="$ADMIN_USER" --connect-timeout=10 --default-character-set=utf8mb4 --batch --skip-column-names
}
until said=$(sql "SHOW VARIABLES LIKE 'partial_revokes'" 2>&1); do
  printf '%s\n' "$said" >&2
  case $said in *"ERROR 200"[2356]* | *"ERROR 2013"*) sleep 2 ;; *) exit 1 ;; esac
done
# In a grant, _ and % are wildcards that could match another's database, unless MySQL has partial revokes.
case $said in
  *partial_revokes*ON*) granted=@db ;;
  *) granted="REPLACE(REPLACE(REPLACE(@db, X'5c', X'5c5c'), '_', X'5c5f'), '%', X'5c25')" ;;
esac

# QUOTE needs backslashes to be escapes, which a mode could switch off.
sql "
SET SESSION sql_mode = '';
SET @db = CONCAT('\`', REPLACE($(text "$ACCOUNT_DATABASE"), '\`', '\`\`'), '\`');
SET @name = CONCAT(QUOTE($(text "$ACCOUNT_USER")), '@''%''');
SET @login = CONCAT(@name, ' IDENTIFIED BY ', QUOTE($(text "$ACCOUNT_PASSWORD")));
SET @s = CONCAT('CREATE DATABASE IF NOT EXISTS ', @db); PREPARE s FROM @s; EXECUTE s;
SET @s = CONCAT('CREATE USER IF NOT EXISTS ', @login); PREPARE s FROM @s; EXECUTE s;
SET @s = CONCAT('ALTER USER ', @login); PREPARE s FROM @s; EXECUTE s;
SET @s = CONCAT('GRANT ALL ON ', $granted, '.* TO ', @name); PREPARE s FROM @s; EXECUTE s;
"
