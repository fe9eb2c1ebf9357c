SELECT l_shipmode, count(*) AS line_count, sum(l_extendedprice * (1 - l_discount)) AS revenue,
       max(l_shipdate) AS latest
FROM lineitem GROUP BY l_shipmode
