SELECT count(*) AS pair_count, sum(o_totalprice) AS total
FROM orders JOIN partsupp ON o_custkey = ps_partkey
