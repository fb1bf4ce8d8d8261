-- Ends the sessions that removed users still have on a standby.
select pg_terminate_backend(pid, 5000)
  from pg_stat_activity join pg_roles on pg_roles.oid = usesysid
  where not rolcanlogin and pg_has_role(usesysid, 'kplan_users', 'member');
