-- Four suppliers for each part.
--   wholestage -f examples/warehouse/partsupp.sql --param scale=1 -o partsupp.parquet
SELECT id div 4 + 1 AS ps_partkey,
       (ps_partkey + id % 4 * bigint(2500 * :scale)) % bigint(10000 * :scale) + 1 AS ps_suppkey,
       uniform(1, 10000, 31) AS ps_availqty,
       CAST(1 + rand(32) * 999 AS decimal(12, 2)) AS ps_supplycost
FROM range(4 * bigint(200000 * :scale))
