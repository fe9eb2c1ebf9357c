SELECT sum(l_extendedprice - ps_supplycost * l_quantity) AS profit
FROM lineitem JOIN partsupp ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey
