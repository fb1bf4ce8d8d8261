-- Brings users and databases in line with :wanted, a JSON text in base64. It drops nothing.
-- Names and passwords reach SQL only through format().
set statement_timeout = 0;
set default_transaction_read_only = off;
set search_path = pg_catalog;
set log_statement = none;
set log_min_error_statement = panic;
set log_min_duration_statement = -1;
set log_min_duration_sample = -1;
set log_transaction_sample_rate = 0;
set client_min_messages = warning;
select set_config('pg_stat_statements.track', 'none', false) where current_setting('pg_stat_statements.track', true) is not null;

create temporary table wanted as select convert_from(decode(:'wanted', 'base64'), 'UTF8')::jsonb as spec;
create temporary view wanted_users as
  select key as name, value as settings, coalesce(value -> 'memberOf', '[]') as member_of, spec -> 'passwords' ->> key as password
  from wanted, jsonb_each(spec -> 'users');
create temporary view wanted_databases as
  select key as name, value ->> 'owner' as owner from wanted, jsonb_each(spec -> 'databases');

-- The members of this role are the users that the package has made. It has no rights.
-- A user's comment lists the roles that the package has granted, so that grants made by hand stay.
select 'create role kplan_users' where to_regrole('kplan_users') is null \gexec
create temporary view managed_users as
  select oid, rolname::text as name,
    coalesce(substring(shobj_description(oid, 'pg_authid') from '^kplan granted (\[.*\])$'), '[]')::jsonb as granted
  from pg_roles where oid in (select member from pg_auth_members where roleid = to_regrole('kplan_users'));
create temporary view removed_users as
  select * from managed_users where name not in (select name from wanted_users);

-- First and by itself, so that no mistake further down keeps a removed user in.
select format('alter role %I nologin password null', name) from removed_users \gexec
select pg_terminate_backend(pid, 5000) from pg_stat_activity where usesysid in (select oid from removed_users);

begin;
select format('create role %I', name) from wanted_users where name not in (select rolname from pg_roles) \gexec
select
  format('grant kplan_users to %I', name),
  format('alter role %I login password %L connection limit %s %s', name, password,
    coalesce(settings ->> 'connectionLimit', '-1'),
    case when (settings -> 'createDatabases')::boolean then 'createdb' else 'nocreatedb' end)
  from wanted_users \gexec
select format('revoke %I from %I', role, name)
  from managed_users join wanted_users using (name), jsonb_array_elements_text(granted) role
  where not member_of ? role and role in (select rolname from pg_roles) \gexec
select format('grant %I to %I', role, name) from wanted_users, jsonb_array_elements_text(member_of) role \gexec
select format('comment on role %I is %L', name, 'kplan granted ' || member_of::text) from wanted_users \gexec

-- The exporter's role. With no password, it can log in only through the pod's socket.
select 'create role kplan_metrics login in role pg_monitor' where to_regrole('kplan_metrics') is null \gexec
commit;

select format('create database %I', name) from wanted_databases where name not in (select datname from pg_database) \gexec
select format('alter database %I owner to %I', name, owner)
  from wanted_databases join pg_database on datname = name where owner <> pg_get_userbyid(datdba) \gexec
