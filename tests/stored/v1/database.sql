-- A dump of the tables that version 0.1.0 wrote.
BEGIN TRANSACTION;
CREATE TABLE "items" (_key TEXT, "sku" TEXT, "price" REAL, "day" DATE, "seen" DATETIME, "Name" TEXT, "name_8eae657d" TEXT, "_dd8a9e49" TEXT, "tags" TEXT, "is_new" BOOLEAN, "price__text" TEXT);
INSERT INTO "items" VALUES('f3ab2ab7230edc4b77e3a62f6ac7f3cc','a',1.5,'2026-04-03','2026-04-03T09:00:00+00:00','A','a','empty','["x"]',1,NULL);
INSERT INTO "items" VALUES('a98bebed203f6ee69bb1831f3dae260d','b',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'ask');
INSERT INTO "items" VALUES('445c0f4ef15ecef51a262b9878cd2bc2','a',2.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE mine (n INTEGER, "Title" TEXT);
INSERT INTO "mine" VALUES(1,'new');
CREATE TABLE "shop.Books" (_key TEXT, "title" TEXT);
INSERT INTO "shop.Books" VALUES('17a133865780060cc1fd4d677cadddf5','Emma');
CREATE UNIQUE INDEX scrapekit_v1_own_f86b881ba5b8 ON "items" ("_key");
CREATE UNIQUE INDEX scrapekit_v1_own_c650110edce5 ON "shop.Books" ("_key");
CREATE UNIQUE INDEX scrapekit_v1_guest_02fb8b373d66 ON "mine" ("n");
COMMIT;
