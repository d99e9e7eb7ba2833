set -eu
# Names and passwords travel as hexadecimal digits, so that neither the shell nor SQL can take them for code.
text() { printf "convert_from(decode('%s', 'hex'), 'UTF8')" "$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n')"; }
# The server's image drops a final newline from its password too.
PGPASSWORD=$(printf %s "$ADMIN_PASSWORD")
export PGPASSWORD PGUSER="$ADMIN_USER" PGHOST="$SHARED_HOST" PGPORT="$SHARED_PORT"
export PGDATABASE=postgres PGCLIENTENCODING=UTF8 PGCONNECT_TIMEOUT=10
until pg_isready; do sleep 2; done

# Before PostgreSQL 15 any account may put functions into `public`, and the administrator must not call those.
# The settings keep the password out of the server's log. A new database takes no connection until it is private.
printf '%s\n' "
SET search_path = pg_catalog;
SELECT set_config('log_statement', 'none', false), set_config('log_min_error_statement', 'panic', false),
  set_config('log_min_duration_statement', '-1', false) WHERE current_setting('is_superuser') = 'on';
SELECT pg_advisory_lock(hashtext('rk account'));
SELECT $(text "$ACCOUNT_USER") AS name, $(text "$ACCOUNT_DATABASE") AS db, $(text "$ACCOUNT_PASSWORD") AS password \\gset
SELECT format('CREATE ROLE %I', :'name') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'name') \\gexec
ALTER ROLE :\"name\" LOGIN PASSWORD :'password';
SELECT format('GRANT %I TO CURRENT_USER', :'name') WHERE current_setting('is_superuser') = 'off' \\gexec
SELECT format('CREATE DATABASE %I OWNER %I ALLOW_CONNECTIONS false', :'db', :'name')
  WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'db') \\gexec
SELECT format('DO %L', format('BEGIN RAISE USING MESSAGE = %L; END',
  format('the database %I belongs to %I; give it and its tables to the role %I, or drop it', datname, owner, :'name')))
  FROM pg_database, pg_get_userbyid(datdba) AS owner WHERE datname = :'db' AND owner <> :'name' \\gexec
REVOKE ALL ON DATABASE :\"db\" FROM PUBLIC;
ALTER DATABASE :\"db\" ALLOW_CONNECTIONS true;
" | psql --no-psqlrc --no-password --quiet --set ON_ERROR_STOP=1 --set VERBOSITY=terse >/dev/null
