-- Creates the extensions in :wanted, a JSON list in base64. Dropping one could drop columns, so that is left to people.
set statement_timeout = 0;
set default_transaction_read_only = off;
set client_min_messages = warning;
-- The database's owner must not get its own functions run by the superuser. Its search_path only chooses the schema.
set search_path = pg_catalog;
select 'reset search_path', format('create extension if not exists %I cascade', name)
  from jsonb_array_elements_text(convert_from(decode(:'wanted', 'base64'), 'UTF8')::jsonb) name \gexec
