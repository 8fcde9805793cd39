-- The database and its two roles. Run once, with psql, as a superuser or as an administrator who
-- has CREATEROLE and CREATEDB. Managed databases give you the second kind.
\set ON_ERROR_STOP on
\getenv app_password APP_DB_PASSWORD
\getenv backup_password BACKUP_DB_PASSWORD
\if :{?app_password} \else \set app_password '' \endif
\if :{?backup_password} \else \set backup_password '' \endif
SELECT '' IN (:'app_password', :'backup_password') AS lacks_password,
       rolsuper AS is_superuser, rolsuper OR rolcreaterole AND rolcreatedb AS is_allowed
FROM pg_roles WHERE rolname = current_user \gset
\if :lacks_password
    DO $$ BEGIN RAISE 'Set APP_DB_PASSWORD and BACKUP_DB_PASSWORD in the environment.'; END $$;
\elif :is_allowed
\else
    DO $$ BEGIN RAISE 'Run this as a role that has CREATEROLE and CREATEDB.'; END $$;
\endif

BEGIN;
-- The platform's role must be a plain one: row-level security does not bind a superuser.
CREATE ROLE prmplatform LOGIN PASSWORD :'app_password';
-- Backups read every organization, and can change nothing.
CREATE ROLE prmplatform_backup LOGIN PASSWORD :'backup_password';
\if :is_superuser
    ALTER ROLE prmplatform_backup BYPASSRLS;
    GRANT pg_read_all_data TO prmplatform_backup;
\else
    -- Only a member of a role may give it a database. `prmplatform backup` grants the reading.
    GRANT prmplatform TO CURRENT_USER;
\endif
COMMIT;

CREATE DATABASE prmplatform OWNER prmplatform ENCODING 'UTF8' TEMPLATE template0;
